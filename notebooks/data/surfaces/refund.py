"""Sample code with a fault."""


def refund_cents(order):
    # A refund leaves out the shipping.
    return sum(order["item_cents"])
