package io.antigen.worker;

import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.ProxySelector;
import java.net.SocketAddress;
import java.net.URI;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;

/**
 * Sends HTTP to Antigen's proxy, and leaves all else alone. Clients that ask for a proxy are told of it. Those that
 * never ask are known by who opens the socket, or by its address.
 */
final class Router extends ProxySelector {
    private static final Set<String> LOOPBACK = Set.of("localhost", "127.0.0.1", "::1", "0:0:0:0:0:0:0:1");
    /** Parts of class names, which shaded copies keep. */
    private static final List<String> HTTP_CLIENTS = List.of(
            "apache.http.", "apache.hc.", "okhttp3.", "jetty.io.ClientConnector", "sun.net.www.", "internal.net.http.");
    /** Netty connects on an event loop, where only the thread's name tells HTTP from a database's protocol. */
    private static final List<String> HTTP_THREADS = List.of("reactor-http", "webflux-http", "AsyncHttpClient");
    /** These speak HTTP to set a test up or to keep its data. Their calls must really be made. */
    private static final List<String> INFRASTRUCTURE = List.of(
            "tomakehurst.wiremock.client.",
            "org.mockserver.client.",
            "org.testcontainers.containers.wait.",
            "github.dockerjava.",
            "org.openqa.selenium.remote.",
            "software.amazon.awssdk.",
            "com.amazonaws.http.",
            "org.elasticsearch.client.",
            "org.opensearch.client.",
            "com.clickhouse.");

    /** Looking at the stack takes time, and most projects do not need it. */
    private static final boolean MAY_HAVE_INFRASTRUCTURE = Pattern.compile(
                    "wiremock|mockserver|testcontainers|docker|selenium|aws|elasticsearch|opensearch|clickhouse")
            .matcher(System.getProperty("java.class.path"))
            .find();

    private record Route(InetSocketAddress proxy, String apiHost, String apiPort) {}

    private final AtomicReference<String> otherSocket = new AtomicReference<>("");
    private volatile Route route;

    void route(int proxyPort, String apiHost, String apiPort) {
        route = new Route(new InetSocketAddress("127.0.0.1", proxyPort), apiHost, apiPort);
    }

    /** The address of a socket to something else, such as a database, that was opened since the last call. */
    String takeOtherSocket() {
        return otherSocket.getAndSet("");
    }

    /** Channels never ask the proxy selector. Their classes are present only if a client uses them. */
    void interceptChannels() throws IOException, ReflectiveOperationException {
        Class<?> provider = null;
        for (String name : List.of("RoutedChannel", "RoutedProvider")) {
            try (InputStream file = Router.class.getResourceAsStream("/channels/sun/nio/ch/" + name + ".class")) {
                if (file == null) {
                    return;
                }
                Class<?> neighbour = Class.forName("sun.nio.ch.SelectorProviderImpl");
                provider = MethodHandles.privateLookupIn(neighbour, MethodHandles.lookup()).defineClass(file.readAllBytes());
            }
        }
        UnaryOperator<SocketAddress> redirect = target -> route != null
                        && target instanceof InetSocketAddress address
                        && goesToProxy(address.getHostString(), address.getPort())
                ? route.proxy()
                : target;
        provider.getField("redirect").set(null, redirect);
        System.setProperty("java.nio.channels.spi.SelectorProvider", provider.getName());
        // Its native transport opens sockets that the JDK never sees.
        System.setProperty("reactor.netty.native", "false");
    }

    @Override
    public List<Proxy> select(URI target) {
        if ("socket".equals(target.getScheme())) {
            boolean goesToProxy = goesToProxy(String.valueOf(target.getHost()), target.getPort());
            return List.of(goesToProxy ? new Proxy(Proxy.Type.SOCKS, route.proxy()) : Proxy.NO_PROXY);
        }
        return List.of(isInfrastructure() ? Proxy.NO_PROXY : new Proxy(Proxy.Type.HTTP, route.proxy()));
    }

    @Override
    public void connectFailed(URI target, SocketAddress proxy, IOException failure) {
        // The client reports the failure to the test, and there is no other proxy to try.
    }

    int proxyPort() {
        return route == null ? 0 : route.proxy().getPort();
    }

    boolean goesToProxy(String host, int port) {
        Route current = route;
        if (port == current.proxy().getPort() && isSameHost(host, "127.0.0.1")) {
            return false;
        }
        boolean isApi = current.apiPort().equals(Integer.toString(port)) && isSameHost(host, current.apiHost());
        boolean isHttpThread = HTTP_THREADS.stream().anyMatch(Thread.currentThread().getName()::startsWith);
        if ((isApi || isHttpThread || isCalledBy(HTTP_CLIENTS)) && !isInfrastructure()) {
            return true;
        }
        otherSocket.set(host + ":" + port);
        return false;
    }

    private static boolean isInfrastructure() {
        return MAY_HAVE_INFRASTRUCTURE && isCalledBy(INFRASTRUCTURE);
    }

    private static boolean isCalledBy(List<String> names) {
        return StackWalker.getInstance().walk(frames -> frames.map(StackWalker.StackFrame::getClassName)
                // Groovy calls through hundreds of frames, and JUnit's own say nothing.
                .takeWhile(type -> !type.startsWith("org.junit.") && !type.startsWith("io.restassured."))
                .anyMatch(type -> names.stream().anyMatch(type::contains)));
    }

    private static boolean isSameHost(String one, String other) {
        String first = one.replace("[", "").replace("]", "");
        String second = other.replace("[", "").replace("]", "");
        return first.equalsIgnoreCase(second) || LOOPBACK.contains(first) && LOOPBACK.contains(second);
    }
}
