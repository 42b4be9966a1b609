"""Prints a receipt: one line for each item, then the total."""

PRICES = {"tea": 3, "scone": 4, "jam": None}

for item, price in PRICES.items():
    if price is None:
        raise LookupError(f"no price for {item}")
    print(f"{item}: {price}")
print(f"total: {sum(PRICES.values())}")
