"""The colours of pages, diagrams and charts. A page names them as CSS variables, such as `var(--ink)`."""

# Each light colour is used once, since a chart's colours are turned back into names by their value.
_LIGHT_AND_DARK = {
    "paper": ("#ffffff", "#14181f"),
    "panel": ("#f4f6f9", "#1d232d"),
    "rule": ("#dce1e8", "#323b49"),
    "faint": ("#8c96a5", "#737f91"),
    "muted": ("#5a6575", "#a2adbd"),
    "ink": ("#19212e", "#e7ebf1"),
    "accent": ("#1f5fbf", "#82b4ff"),
    "accent-wash": ("#e6effc", "#1d2f4b"),
    "good": ("#166b3a", "#6fd398"),
    "good-wash": ("#e2f4e8", "#173324"),
    "warn": ("#8a5600", "#f0be5e"),
    "warn-wash": ("#fdf1d6", "#3a2e14"),
    "bad": ("#c0262d", "#ff8785"),
    "bad-wash": ("#fde9e8", "#412024"),
    "series-0": ("#2f74c8", "#6aa9f4"),
    "series-1": ("#c97a0a", "#eda94a"),
    "series-2": ("#12917a", "#4cc9b0"),
    "series-3": ("#8a55c9", "#b995f0"),
    "series-4": ("#6f8218", "#b0c454"),
    "series-5": ("#b94f96", "#e88fca"),
}
LIGHT = {name: light for name, (light, _) in _LIGHT_AND_DARK.items()}
DARK = {name: dark for name, (_, dark) in _LIGHT_AND_DARK.items()}
VARIABLES = {name: f"var(--{name})" for name in LIGHT}
SERIES = tuple(name for name in LIGHT if name.startswith("series-"))
