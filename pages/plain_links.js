// Makes Streamlit's links act like any others.
window.plainLinks ??= (() => {
  const listener = (event) => {
    const link = event.target.closest?.('a[data-testid="stSidebarNavLink"], a[data-testid="stPageLink-NavLink"]');
    if (!link) return;
    const inMenu = link.dataset.testid === "stSidebarNavLink";
    const lang = new URLSearchParams(location.search).get("lang");
    if (inMenu && lang) link.search = new URLSearchParams({ lang }); // which a new tab would lose
    if (event.type !== "click") return;
    if (event.ctrlKey || event.metaKey || event.shiftKey) {
      event.stopPropagation(); // the browser opens it in a new tab or window, where Streamlit would use this one
    } else if (inMenu && link.pathname === location.pathname && link.search !== location.search) {
      // Streamlit would keep the query, so Review in the menu would not lead from one task's review to the list.
      event.preventDefault();
      event.stopPropagation();
      history.pushState({}, "", link.href);
      dispatchEvent(new PopStateEvent("popstate"));
    }
  };
  for (const name of ["pointerdown", "click"]) addEventListener(name, listener, true);
  return listener;
})();
