// Streamlit switches pages in two history entries, first the query and then the path, so Back would open the old page
// with the new page's query. Here the second entry takes the first one's place.
window.oneStepBack ??= (() => {
  const push = history.pushState.bind(history);
  let halfway = false;
  history.pushState = (state, title, address) => {
    const next = new URL(address, location.href);
    const completes = halfway && next.search === location.search;
    halfway = next.pathname === location.pathname;
    completes ? history.replaceState(state, title, address) : push(state, title, address);
  };
  for (const name of ["pointerdown", "keydown", "popstate"]) addEventListener(name, () => (halfway = false), true);
  return true;
})();
