"""Where the mask and the searched parameters stand in a genome of a feature-subset problem."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from deap_fs._utils.arrays import Array
from deap_fs.problems.param_genes import ParamGene
from deap_fs.spaces import Bits, Joint, Masks

MASK = "mask"


class SubsetGenomes:
    """A genome is a mask of the `genes`, and then a code for each parameter, if any are searched."""

    def __init__(self, masks: Masks, genes: Array, params: list[ParamGene]) -> None:
        self.masks = masks
        self.params = params
        self._genes = genes
        self.space: Masks | Joint = masks
        if params:
            parts = {gene.name: gene.space for gene in params}
            if MASK in parts:
                parts = {f"params.{name}": part for name, part in parts.items()}
            self.space = Joint(mask=masks, **parts)

    def masks_of(self, genomes: Array) -> Array:
        """The bits of the genes."""
        if not self.params:
            return genomes
        return np.asarray(genomes[..., : self.masks.size] > 0)

    def codes_of(self, genomes: Array) -> Array:
        return genomes[..., self.masks.size :]

    def joined(self, masks: Array, codes: ArrayLike) -> Array:
        """The genomes of these masks and codes. A single mask, or a single row of codes, serves all rows."""
        if not self.params:
            return masks
        rows = np.broadcast_shapes(masks.shape[:-1], np.shape(codes)[:-1])
        genomes = np.empty((*rows, self.space.size))
        genomes[..., : self.masks.size] = masks
        genomes[..., self.masks.size :] = codes
        return genomes

    def with_random_codes(self, masks: Array, rng: Generator) -> Array:
        return self.joined(masks, self.codes_of(self.space.sample(len(masks), rng)))

    def support(self, genomes: ArrayLike) -> Array:
        """The columns that genomes select. They may also be masks of the genes or of the columns."""
        genomes = np.asarray(genomes)
        if self.params and genomes.shape[-1:] == (self.space.size,) and genomes.dtype != bool:
            genomes = self.masks_of(genomes)
            if self.masks.size == len(self._genes):
                return genomes
        if genomes.shape[-1:] == self._genes.shape:
            return Bits(len(self._genes)).matrix(genomes).reshape(genomes.shape)
        columns = self.masks.matrix(genomes).take(self._genes, axis=1)
        if genomes.ndim == 1 and genomes.size:
            return np.asarray(columns[0])
        return columns

    def candidates(self, genomes: ArrayLike) -> tuple[Array, Array]:
        """A matrix of the columns that genomes select, and one of their codes."""
        if not self.params:
            masks = np.atleast_2d(self.support(genomes))
            return masks, masks[:, :0]
        genomes = self.space.matrix(genomes)
        return self.support(genomes), self.codes_of(genomes)

    def numbers_of(self, genome: Array) -> dict[str, float]:
        """The values of the numeric parameters."""
        pairs = zip(self.params, self.codes_of(genome), strict=True)
        return {gene.name: float(gene.value(code)) for gene, code in pairs if gene.is_numeric}

    def described(self, description: Mapping[str, Any]) -> Array:
        """The genome with the "mask" of columns and the "codes"."""
        return self.joined(np.bincount(self._genes, description["mask"]) > 0, description.get("codes", ()))
