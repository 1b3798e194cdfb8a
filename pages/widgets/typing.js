// Streamlit drops what was typed in two places, and acts twice on a double click. Here it does neither.
window.commitsTyping ??= (() => {
  // Tab goes from a password to its "show" button, which Streamlit does not count as leaving the field.
  document.addEventListener("focusin", ({ target }) => {
    const field = target.closest('[data-testid="stTextInput"] button')?.closest('[data-testid="stTextInput"]');
    field?.querySelector("input").dispatchEvent(new FocusEvent("focusout", { bubbles: true }));
  });

  // A list takes typed text only with Enter. Leaving it chooses the option of that name, or else adds the name.
  let typedIn = null;

  function commit() {
    const text = typedIn.value.trim();
    const options = [...(document.getElementById(typedIn.getAttribute("aria-controls"))?.querySelectorAll('[role="option"]') ?? [])];
    const option = options.find((it) => it.textContent === text) ?? options.find((it) => it.dataset.key?.includes("creatable"));
    typedIn = null;
    if (text) option?.click();
  }

  const on = (type, listener) => window.addEventListener(type, listener, true);
  on("input", ({ target }) => (typedIn = target.matches('input[role="combobox"]') ? target : null));
  on("keydown", ({ key, isComposing }) => {
    if (isComposing || !typedIn) return;
    if (key === "Tab") commit();
    else if (["Enter", "Escape", "ArrowDown", "ArrowUp"].includes(key)) typedIn = null;
  });
  on("pointerdown", ({ target }) => {
    if (target.closest('[role="listbox"]')) typedIn = null;
    else if (typedIn && target !== typedIn) commit();
  });
  // By the second click, another row's button may have moved under the pointer.
  on("click", (event) => event.detail > 1 && event.target.closest(".stButton, .stFormSubmitButton") && event.stopPropagation());
  return true;
})();
