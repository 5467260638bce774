package io.antigen.worker;

import jakarta.servlet.Filter;
import jakarta.servlet.Servlet;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import java.io.IOException;
import java.lang.reflect.Field;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.WeakHashMap;
import org.springframework.mock.web.MockFilterChain;
import org.springframework.mock.web.MockHttpServletRequest;
import org.springframework.mock.web.MockHttpServletResponse;

/** Runs in the place of MockMvc's filter chain. It hands each request to Antigen's proxy, which says what the test gets. */
public final class MockMvcChain extends MockFilterChain {
    private static final Set<Servlet> ASKED_FOR_SPEC = Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

    private final Servlet servlet;
    private final Filter[] filters;

    public MockMvcChain(Servlet servlet, Filter... filters) {
        this.servlet = servlet;
        this.filters = filters.clone();
    }

    @Override
    public void doFilter(ServletRequest anyRequest, ServletResponse anyResponse) throws IOException, ServletException {
        if (!(anyRequest instanceof MockHttpServletRequest request && anyResponse instanceof MockHttpServletResponse response)) {
            serve(anyRequest, anyResponse);
            return;
        }
        Channel channel = Channel.open(Reporter.current().proxyPort());
        try {
            exchange(channel, request, response);
        } finally {
            channel.close();
        }
    }

    private void exchange(Channel channel, MockHttpServletRequest request, MockHttpServletResponse response)
            throws IOException, ServletException {
        Map<String, Object> attributes = new HashMap<>();
        Collections.list(request.getAttributeNames()).forEach(name -> attributes.put(name, request.getAttribute(name)));
        saveSpec(request, attributes);
        channel.send(describe(request));
        List<String> order = channel.receive();
        boolean wasCalled = order.get(0).equals("call");
        if (wasCalled) {
            try {
                serve(request, response);
            } catch (IOException | ServletException | RuntimeException | Error thrown) {
                channel.send("none");
                channel.receive();
                throw thrown;
            }
            channel.send(request.isAsyncStarted() ? new String[] {"none"} : describe(response));
            for (order = channel.receive(); order.get(0).equals("call"); order = channel.receive()) {
                channel.send(probe(copyWithout(order.get(1), Base64.getDecoder().decode(order.get(3)), request, attributes)));
            }
        }
        if (order.get(0).equals("reply")) {
            apply(order, response);
        } else if (!wasCalled) {
            throw new IllegalStateException("The recording has no reply to this request.");
        }
    }

    private void serve(ServletRequest request, ServletResponse response) throws IOException, ServletException {
        new MockFilterChain(servlet, filters).doFilter(request, response);
    }

    private String[] probe(MockHttpServletRequest request) {
        try {
            MockHttpServletResponse response = new MockHttpServletResponse();
            serve(request, response);
            return describe(response);
        } catch (IOException | ServletException | RuntimeException thrown) {
            return new String[] {"none"};
        }
    }

    /** springdoc describes the application's operations. Antigen names a file for that if the user has given no spec. */
    private void saveSpec(MockHttpServletRequest original, Map<String, Object> attributes) {
        Path file = Reporter.current().specFile().orElse(null);
        if (file != null && ASKED_FOR_SPEC.add(servlet)) {
            var request = new MockHttpServletRequest(original.getServletContext(), "GET", "/v3/api-docs");
            var response = new MockHttpServletResponse();
            attributes.forEach(request::setAttribute);
            try {
                servlet.service(request, response);
                if (response.getStatus() == 200) {
                    Files.write(file, response.getContentAsByteArray());
                }
            } catch (IOException | ServletException | RuntimeException thrown) {
                // There is then no spec to offer.
            }
        }
    }

    private static MockHttpServletRequest copyWithout(
            String parameter, byte[] body, MockHttpServletRequest original, Map<String, Object> attributes) {
        var request = new MockHttpServletRequest(original.getServletContext(), original.getMethod(), original.getRequestURI());
        attributes.forEach(request::setAttribute);
        for (String name : Collections.list(original.getHeaderNames())) {
            Collections.list(original.getHeaders(name)).forEach(value -> request.addHeader(name, value));
        }
        request.setParameters(original.getParameterMap());
        request.removeParameter(parameter);
        request.setQueryString(queryOf(request));
        request.setContent(body);
        request.setContextPath(original.getContextPath());
        request.setServletPath(original.getServletPath());
        request.setPathInfo(original.getPathInfo());
        request.setSession(original.getSession(false));
        request.setUserPrincipal(original.getUserPrincipal());
        return request;
    }

    /** A test may give parameters that are in no query string. */
    private static String queryOf(MockHttpServletRequest request) {
        StringJoiner query = new StringJoiner("&");
        request.getParameterMap().forEach((name, values) -> {
            for (String value : values) {
                query.add(URLEncoder.encode(name, StandardCharsets.UTF_8) + "=" + URLEncoder.encode(value == null ? "" : value, StandardCharsets.UTF_8));
            }
        });
        return query.toString();
    }

    private static String[] describe(MockHttpServletRequest request) {
        String query = queryOf(request);
        String url = request.getRequestURL() + (query.isEmpty() ? "" : "?" + query);
        byte[] body = request.getContentAsByteArray();
        var message = new ArrayList<>(List.of("request", request.getMethod(), url, Base64.getEncoder().encodeToString(body == null ? new byte[0] : body)));
        for (String name : Collections.list(request.getHeaderNames())) {
            Collections.list(request.getHeaders(name)).forEach(value -> message.addAll(List.of(name, value)));
        }
        return message.toArray(String[]::new);
    }

    private static String[] describe(MockHttpServletResponse response) {
        String body = Base64.getEncoder().encodeToString(response.getContentAsByteArray());
        var message = new ArrayList<>(List.of("reply", Integer.toString(response.getStatus()), body));
        response.getHeaderNames().forEach(name -> response.getHeaders(name).forEach(value -> message.addAll(List.of(name, value))));
        return message.toArray(String[]::new);
    }

    /** It changes only what differs, so the response keeps what else the application has put into it. */
    private static void apply(List<String> reply, MockHttpServletResponse response) throws IOException {
        Map<String, List<String>> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        for (int index = 3; index < reply.size(); index += 2) {
            headers.computeIfAbsent(reply.get(index), name -> new ArrayList<>()).add(reply.get(index + 1));
        }
        response.setCommitted(false);
        response.resetBuffer();
        response.setStatus(Integer.parseInt(reply.get(1)));
        headerMapOf(response).keySet().removeIf(name -> !response.getHeaders(name).equals(headers.get(name)));
        headers.forEach((name, values) -> {
            if (!response.containsHeader(name)) {
                values.forEach(value -> response.addHeader(name, value));
            }
        });
        response.getOutputStream().write(Base64.getDecoder().decode(reply.get(2)));
        response.flushBuffer();
    }

    /** A response has no method that removes a header. */
    @SuppressWarnings("unchecked")
    private static Map<String, ?> headerMapOf(MockHttpServletResponse response) {
        try {
            Field headers = MockHttpServletResponse.class.getDeclaredField("headers");
            headers.setAccessible(true);
            return (Map<String, ?>) headers.get(response);
        } catch (ReflectiveOperationException unknownVersion) {
            throw new IllegalStateException(unknownVersion);
        }
    }
}
