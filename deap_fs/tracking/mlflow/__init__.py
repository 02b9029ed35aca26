"""How runs reach an MLflow store, and where they wait if they cannot."""
