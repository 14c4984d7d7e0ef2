"""Fluent flows, subflows and custom actions, as the records that Flow Designer has for them."""
