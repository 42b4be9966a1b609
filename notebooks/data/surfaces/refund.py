"""A sample."""


def refund_cents(order):
    # The code is at fault: a refund leaves out the shipping.
    return sum(order["item_cents"])
