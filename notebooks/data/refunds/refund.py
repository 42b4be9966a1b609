def refund_due(price, quantity):
    """Sample code, with a fault: what we owe for returned items."""
    return price
