"""Fits thresholds with a stated error rate from labelled cases."""
