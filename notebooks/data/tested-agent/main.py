"""Prints a receipt: one line for each item, then the total."""

PRICES = {"tea": 3, "scone": 4, "jam": 2}

for item, price in PRICES.items():
    print(f"{item}: {price}")
print(f"total: {sum(PRICES.values())}")
