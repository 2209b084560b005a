"""SigLIP and SigLIP 2, on ONNX Runtime or on a torch device."""
