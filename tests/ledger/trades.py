"""Where Aquila may spend more than stock, and where it must spend far less."""

# A trade is named by its key, which docs/performance.md must have in bold, followed by why it wins.
# Its value lists what it excuses: a pattern for scenarios' titles, and their columns.
TRADES = {}

# The most that Aquila may spend in a scenario's column, on any machine.
GOALS = {
    ("100 launches, the device keeping up", "BAR reads"): 4,
}
