"""What compiled code is written with: decorators, vectors, SIMD lanes and threads."""
