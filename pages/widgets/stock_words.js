// Swaps Streamlit's own English for the reader's language. stock_words.py says which words, and where they stand.
window.translateStockWords ??= (() => {
  const swapped = new WeakMap(); // a text node's English, and what stands in its place
  let places = {};

  // With the words of all its places at once: two that took turns at one text would wake the observer for ever.
  function translate(node) {
    const words = Object.keys(places).flatMap((place) => (node.parentElement.closest(place) ? places[place] : []));
    const before = swapped.get(node);
    const english = before?.shown === node.data ? before.english : node.data;
    const shown = words.reduce((text, [pattern, translation]) => text.replace(RegExp(pattern), translation), english);
    swapped.set(node, { english, shown });
    if (node.data !== shown) node.data = shown; // the node itself stays, since React holds on to it
  }

  function translateAll() {
    for (const element of document.querySelectorAll(Object.keys(places).join())) {
      const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
      while (texts.nextNode()) translate(texts.currentNode);
    }
  }

  const observer = new MutationObserver(translateAll);
  return (language, given) => {
    document.documentElement.lang = language; // it also decides the shapes of Chinese characters
    places = given;
    translateAll();
    if (language === "en") observer.disconnect();
    else observer.observe(document.body, { subtree: true, childList: true, characterData: true });
  };
})();
