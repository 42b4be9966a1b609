"""Prints a receipt: one line for each item, then the total."""

PRICES = {"tea": 3, "scone": 2, "jam": 4}

for item, price in PRICES.items():
    print(f"{item}: {price}")
print(f"total: {sum(PRICES.values())}")
