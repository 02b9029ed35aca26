"""Every option takes its columns in one notation."""

import numpy as np
import pytest

from deap_fs.tables.names import Names

PLAIN = ["id", "a", "b", "a, b", "t:1", "t:2", "x-y", 'size 5"', "y"]
SPECTRUM = ["id", *(f"{place} nm" for place in range(1100, 1120, 2)), "fat"]
FALLING = ["id", *(f"{place}.5" for place in range(12, 2, -1)), "fat"]


def selected(names, text):
    return [names[column] for column in Names(enumerate(names)).selected(text)]


@pytest.mark.parametrize(
    ("names", "text", "expected"),
    [
        (PLAIN, "A", ["a"]),
        (PLAIN, "2,-1", ["a", "y"]),
        (PLAIN, "b:id", ["id", "a", "b"]),
        (PLAIN, "2-3, y", ["a", "b", "y"]),
        (PLAIN, "-2:-1", ['size 5"', "y"]),
        (PLAIN, "a, b", ["a, b"]),
        (PLAIN, "a,b", ["a", "b"]),
        (PLAIN, "id,a, b,y", ["id", "a, b", "y"]),
        (PLAIN, '"a", "b"', ["a", "b"]),
        (PLAIN, '"a, b",x-y,"size 5"""', ["a, b", "x-y", 'size 5"']),
        (PLAIN, "t:1:t:2", ["t:1", "t:2"]),
        (PLAIN, "a, b:t:1", ["a, b", "t:1"]),
        (SPECTRUM, "1102", ["1102 nm"]),
        (SPECTRUM, "1101:1105", ["1102 nm", "1104 nm"]),
        (SPECTRUM, "1115nm:2000nm,id", ["1116 nm", "1118 nm", "id"]),
        (SPECTRUM, "1100-1102", ["1100 nm", "1102 nm"]),
        (SPECTRUM, "1100 nm to 1102 nm", ["1100 nm", "1102 nm"]),
        (SPECTRUM, "1:2", ["id", "1100 nm"]),
        (SPECTRUM, "1118:-1", ["1118 nm", "fat"]),
        (FALLING, "4.0:6.0", ["5.5", "4.5"]),
        (FALLING, "#4:#5", ["10.5", "9.5"]),
        (["0", "1", "2", "3"], "1:2", ["1", "2"]),
    ],
)
def test_the_notation(names, text, expected):
    assert selected(names, text) == expected


@pytest.mark.parametrize(
    ("names", "text", "message"),
    [
        (PLAIN, "a,idd", "no column 'idd'. Did you mean 'id'"),
        (PLAIN, "a:z", "no column 'z'"),
        (PLAIN, "a-b", "no column 'a-b'"),
        (SPECTRUM, "1101", "no column '1101'"),
        (SPECTRUM, "2000:2100", "no column '2000'"),
        (SPECTRUM, "1100cm-1:1104cm-1", "no column"),
        (FALLING, "4:6", "may be positions.*'#4:#6'.*4.0:6.0"),
    ],
)
def test_what_is_unclear_is_refused(names, text, message):
    with pytest.raises(ValueError, match=message):
        selected(names, text)


def test_any_names_can_be_listed_and_any_text_is_read_or_refused():
    rng = np.random.default_rng(0)

    def text():
        return "".join(rng.choice(list('ab12,:-#". '), rng.integers(1, 7)))

    for _ in range(500):
        names = list(dict.fromkeys("n" + " ".join(text().split()) for _ in range(6)))
        chosen = list(rng.permutation(names)[:3])
        assert selected(names, ",".join('"' + name.replace('"', '""') + '"' for name in chosen)) == chosen
        try:
            found = selected(FALLING, text())
        except ValueError:
            continue
        assert found
