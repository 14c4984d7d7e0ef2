// Notices when a script alters one of the objects that the engine keeps from step to step, by whatever name.

let builtinObjects;

function findBuiltinObjects() {
  // `begin` clears what scripts add to the global object itself.
  const found = new Set([globalThis, api, session]);
  for (const object of found) {
    const members = Reflect.ownKeys(object).map((key) => Reflect.getOwnPropertyDescriptor(object, key).value);
    for (const each of [...members, Object.getPrototypeOf(object)]) if (each && !isScalar(each)) found.add(each);
  }
  found.delete(globalThis);
  return found;
}

// Called on an object just before one of its members is set or deleted.
helpers.altered = (object) => {
  if (!handles.has(object) && (builtinObjects ??= findBuiltinObjects()).has(object)) notePatch(true);
  return object;
};

for (const [owner, names] of [
  [Object, 'assign extend defineProperty defineProperties setPrototypeOf freeze seal preventExtensions'],
  [Reflect, 'set defineProperty deleteProperty setPrototypeOf preventExtensions'],
]) {
  for (const name of names.split(' ')) {
    const alter = owner[name];
    owner[name] = (object, ...rest) => alter(helpers.altered(object), ...rest);
  }
}
