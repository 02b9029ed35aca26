"""Our models as MLflow models. See docs/deploy.md."""
