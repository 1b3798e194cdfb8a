// One action can push several history entries: Streamlit switches pages by the query and then the path, and a view may
// add to its address once it is open. Back would stop at each, so here the later ones take the first one's place.
window.oneStepBack ??= (() => {
  const push = history.pushState.bind(history);
  let action = null;
  let recorded = null;
  history.pushState = (...entry) => {
    if (document.activeElement.matches("iframe")) action = document.activeElement; // a grid keeps its events to itself
    action === recorded ? history.replaceState(...entry) : push(...entry);
    recorded = action;
  };
  for (const name of ["pointerdown", "click", "keydown", "input"]) addEventListener(name, (it) => (action = it), true);
  addEventListener("popstate", () => (action = recorded = null), true);
  return true;
})();
