import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.Collections;
import java.util.concurrent.locks.LockSupport;

/** Canned replies, each after the given milliseconds. {@code /list/N} has N elements of 500 bytes. Prints its port. */
final class Server {
    private static final String THING = """
            {"id":17,"name":"Lamp","sku":"L-17","color":"red","price":19,"stock":4,"active":true,"maker":"Acme","note":"New"}""";

    private Server() {}

    public static void main(String[] arguments) throws IOException {
        System.setProperty("sun.net.httpserver.nodelay", "true");
        String element = THING.replace("New", "New".repeat(130));
        HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
        server.createContext("/", exchange -> {
            String[] path = exchange.getRequestURI().getPath().split("/");
            String text = path[1].equals("list") ? Collections.nCopies(Integer.parseInt(path[2]), element).toString() : THING;
            byte[] body = text.getBytes(StandardCharsets.UTF_8);
            LockSupport.parkNanos(Long.parseLong(arguments[0]) * 1_000_000);
            exchange.getResponseHeaders().add("Content-Type", "application/json");
            exchange.sendResponseHeaders(200, body.length);
            exchange.getResponseBody().write(body);
            exchange.close();
        });
        server.start();
        System.out.println(server.getAddress().getPort());
    }
}
