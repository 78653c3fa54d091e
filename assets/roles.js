// Dash calls a group of radio buttons or check boxes a list box, which hides its inputs from screen
// readers, and leaves sliders without a name. Set both right as they appear or change.
(() => {
  function name(element) {
    const label = element.closest(".field")?.getAttribute("aria-labelledby");
    label ? element.setAttribute("aria-labelledby", label) : element.setAttribute("aria-label", "Choices");
  }

  new MutationObserver(() => {
    for (const option of document.querySelectorAll(":is(.dash-radioitems, .dash-checklist) > [aria-selected]")) {
      option.removeAttribute("role");
      option.removeAttribute("aria-selected");
    }
    for (const list of document.querySelectorAll(":is(.dash-radioitems, .dash-checklist)[role=listbox]")) {
      list.setAttribute("role", list.querySelector("[type=radio]") ? "radiogroup" : "group");
      name(list);
    }
    // Tab reaches a dropdown through a hidden input that hands the focus on; let it reach the button.
    for (const relay of document.querySelectorAll(".dash-dropdown-focus-target:not([hidden])")) {
      relay.hidden = true;
      const button = relay.nextElementSibling;
      if (!button.disabled) button.tabIndex = 0;
    }
    document.querySelectorAll("[role=slider]:not([aria-labelledby], [aria-label])").forEach(name);
  }).observe(document.body, { childList: true, subtree: true, attributeFilter: ["aria-selected"] });
})();
