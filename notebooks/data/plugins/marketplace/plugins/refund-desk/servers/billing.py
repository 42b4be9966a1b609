"""A stand-in for an MCP server, with sample data. It does not speak the protocol.

The lesson's host runs this file in its own process, and calls tools() to get the functions.
"""

CASES = {"R-1001": {"customer": "sample-17@example.com", "complaint": "No shipping refunded.", "amount_cents": 450}}


def tools(project):
    def get_case(case_id: str):
        """Get a refund case from billing."""
        if case_id not in CASES:
            raise ValueError(f"There is no case {case_id}.")
        return CASES[case_id]

    def pay_refund(case_id: str, amount_cents: int):
        """Pay money out on a case. It is up to the host to ask for approval."""
        get_case(case_id)
        with (project / "payments.log").open("a", encoding="utf-8") as log:
            log.write(f"{case_id}: {amount_cents} cents\n")
        return f"Paid {amount_cents} cents on {case_id}."

    return [get_case, pay_refund]
