"""The self-authored suite: architect, brief, judges, folding, selection and calibration."""
