"""Work with other libraries. `import clarray` imports none of the optional ones."""
