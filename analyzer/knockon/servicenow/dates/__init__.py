"""How the platform writes and reads dates, times and durations. A moment is a number of milliseconds since 1970."""
