"""From a data.yaml to checked, labelled frames."""
