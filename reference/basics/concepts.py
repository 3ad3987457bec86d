# %% [markdown]
# # Concepts
#
# ## Answer
#
# 1. A linear function of a linear function is linear, so without activations a hundred layers
#    could do no more than one: draw straight boundaries. A non-linear activation between the
#    layers lets the network bend them, and with enough units approximate almost any function.
#
# 2. Each layer can build on the features of the one before: strokes from pixels, loops from
#    strokes, digits from loops. A shallow network may need far more units for the same function.
#    Depth costs more data and time, is harder to train, and gains nothing where the data has no
#    such hierarchy.
#
# 3. The sigmoid's slope is 0.25 at most and almost 0 far from the middle, so the gradient shrinks
#    in every layer that it passes. ReLU's slope is 1 for every positive input, so early layers
#    still learn. It is also cheaper. Its weakness is that a unit whose input stays negative stops
#    learning.
#
# 4. It takes the exponential of each score and divides by their sum, which gives positive numbers
#    that add up to 1, in the same order. It is the last layer when an example belongs to exactly
#    one of several classes, and its outputs are read as their probabilities.
#
# 5. A forward pass gives a prediction and its loss. Backpropagation then applies the chain rule
#    from the output back to the input, to find how the loss changes with every weight. The
#    optimiser moves each weight a little in the direction that lowers the loss, batch after
#    batch.
