// Holds each simulated call to the arguments that its entry in the API table lists. sandbox.py makes LIMITS from it.

// Others are a gap, and nothing that follows is exact. The call is then made as well as it can be.
function checkArguments(name, [least, most, options], args) {
  let count = args.length;
  while (count > least && args[count - 1] === undefined) count--;
  const isListed = count >= least && (most === null || count <= most);
  if (isListed && !options.length) return;
  const texts = args.slice(0, count).map((each, index) => {
    const isOption = options.some(([place]) => place === index);
    return isOption && !holdsUnknown(each) ? textOf(each) : null;
  });
  const isOffered = ([index, offered]) => (texts[index] ?? null) === null || offered.includes(texts[index].toUpperCase());
  if (!isListed || !options.every(isOffered)) host('uncovered', name, texts);
}

function checking(name, call) {
  const limits = LIMITS[name];
  if (!limits) return call;
  return function (...args) {
    if (args.length !== limits[0] || limits[2].length) checkArguments(name, limits, args);
    return call.apply(this, args);
  };
}

// Puts the check on each of an object's own methods.
function checked(owner, members) {
  for (const key of Object.keys(members)) {
    if (`${owner}.${key}` in LIMITS) members[key] = checking(`${owner}.${key}`, members[key]);
  }
  return members;
}

for (const name of Object.keys(api)) {
  const type = api[name];
  if (typeof type !== 'function') continue;
  if (Object.hasOwn(type, 'prototype')) checked(name, type.prototype);
  const limits = LIMITS[`new ${name}`];
  const construct = (_, args, derived) => {
    checkArguments(`new ${name}`, limits, args);
    return Reflect.construct(type, args, derived);
  };
  api[name] = limits ? new Proxy(type, { construct }) : checking(name, type);
}
