"""Split geometry.

The first feature x is uniform on [0, 1] and is itself the target. The other features z are independent
of it, with any bounded law; the uniform law on the cube is one case. Risk is mean squared error at a fresh point.
"""
