"""How parameters move. Nothing here knows which model they belong to.

Parameters are a dict of arrays, and the gradient of `parameters["W"]` is `grads["dW"]`.
"""
