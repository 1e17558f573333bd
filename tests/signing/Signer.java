import java.util.HashMap;
import java.util.Map;

/** Stands in for an app that signs in Java. It waits until its standard input closes. */
public class Signer {
    public static Map<String, String> sign(String url, Map<String, String> headers) {
        Map<String, String> added = new HashMap<>();
        added.put("X-Signed", url + " " + headers.get("Cookie"));
        return added;
    }

    public static Map<String, String> sign(String url, Map<String, Object> headers, byte[] body) {
        return Map.of("X-Signed", headers.get("Cookie") + " " + body.length + " " + body[0]);
    }

    public static void main(String[] arguments) throws Exception {
        System.out.println("ready");
        System.in.read();
    }
}
