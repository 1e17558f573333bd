// Calls the app's own signing function, as the app profile describes it. No signature is computed here.
//
// An adapter for another calling convention needs only the one export:
//   sign({method, url, headers: [[name, value], ...], body: hex}) -> {name: value, ...}, or a promise of that.

let signWithApp;

function nativeSigner(hook) {
  const module = hook.module === null ? null : Process.getModuleByName(hook.module);
  let address;
  if (hook.symbol !== null) {
    address = module === null ? Module.getGlobalExportByName(hook.symbol) : module.getExportByName(hook.symbol);
  } else {
    address = module === null ? ptr(hook.offset) : module.base.add(ptr(hook.offset));
  }
  const call = new NativeFunction(address, "pointer", hook.arguments.map(() => "pointer"));
  const asLines = hook.format === "lines"; // name, value, name, value..., joined by CR LF

  return request => {
    const headers = asLines ? request.headers.flat().join("\r\n") : JSON.stringify(Object.fromEntries(request.headers));
    const strings = hook.arguments.map(name => Memory.allocUtf8String({ ...request, headers }[name]));
    const text = call(...strings).readUtf8String();
    strings.length = 0; // held until now, because the result may point into them
    if (!text) return {};
    if (!asLines) return JSON.parse(text);
    const lines = text.trim().split(/\r?\n/);
    const added = {};
    for (let at = 0; at + 1 < lines.length; at += 2) added[lines[at]] = lines[at + 1];
    return added;
  };
}

function inJava(work) {
  return new Promise((resolve, reject) => Java.perform(() => {
    try {
      resolve(work());
    } catch (error) {
      reject(error);
    }
  }));
}

function javaArgument(name, request) {
  if (name === "body") {
    return Java.array("byte", (request.body.match(/../g) ?? []).map(pair => (parseInt(pair, 16) << 24) >> 24));
  }
  if (name !== "headers" && name !== "header_lists") return request[name];
  const map = Java.use("java.util.HashMap").$new();
  for (const [header, value] of request.headers) {
    map.put(header, name === "headers" ? value : Java.use("java.util.Collections").singletonList(value));
  }
  return map;
}

function javaSigner(hook) {
  const owner = Java.use(hook.class_name);
  const method = owner[hook.method]?.overloads.find(it => it.argumentTypes.length === hook.arguments.length);
  if (method === undefined) {
    throw new Error(`${hook.class_name} has no method ${hook.method} with ${hook.arguments.length} arguments`);
  }
  const STATIC = 2;
  let receiver = method.type === STATIC ? owner : null;
  if (receiver === null) {
    Java.choose(hook.class_name, {
      onMatch(instance) {
        receiver = Java.retain(instance);
        return "stop";
      },
      onComplete() {},
    });
  }
  if (receiver === null) throw new Error(`the app has made no ${hook.class_name} yet`);

  return request => inJava(() => {
    const result = method.call(receiver, ...hook.arguments.map(name => javaArgument(name, request)));
    const added = {};
    if (result === null) return added;
    const map = Java.cast(result, Java.use("java.util.Map"));
    for (const keys = map.keySet().iterator(); keys.hasNext(); ) {
      const key = keys.next();
      added[key.toString()] = map.get(key).toString();
    }
    return added;
  });
}

rpc.exports = {
  async configure(hook) {
    signWithApp = hook.native !== null ? nativeSigner(hook.native) : await inJava(() => javaSigner(hook.java));
  },
  sign: request => signWithApp(request),
};
