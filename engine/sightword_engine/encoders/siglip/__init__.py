"""SigLIP 2 on ONNX Runtime."""
