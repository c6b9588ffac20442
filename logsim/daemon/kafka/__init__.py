"""The consumer loop, its offsets, and sharing between replicas."""
