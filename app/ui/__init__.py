"""What pages share: navigation, components, forms and the selection."""
