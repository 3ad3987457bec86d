"""Code that runs in the warm parent and its children. Only this may import TensorFlow."""
