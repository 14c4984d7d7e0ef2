"""A static analyzer and compiler for ServiceNow business-rule configuration."""
