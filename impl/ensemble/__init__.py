"""The one type for a fitted model of any library: its nodes, features and link, and how rows reach its leaves."""
