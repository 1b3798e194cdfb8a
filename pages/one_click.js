// Streamlit acts on every click, so a double or impatient one would start two tasks or draw two samples.
window.oneClick ??= (() => {
  let last = null;
  const listener = (event) => {
    // A button with a shortcut steps through a list, and is meant to be pressed quickly.
    const button = event.target.closest(".stButton button:not(:has(kbd)), .stFormSubmitButton button");
    const busy = !document.querySelector('[data-test-script-state="notRunning"]');
    if (button && button === last && (event.detail > 1 || busy)) event.stopPropagation();
    last = button;
  };
  document.addEventListener("click", listener, true);
  return listener;
})();
