package io.antigen.worker;

import java.io.File;
import java.io.FilePermission;
import java.io.IOException;
import java.net.InetAddress;
import java.net.NetPermission;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.nio.file.LinkPermission;
import java.nio.file.Path;
import java.security.Permission;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/**
 * The sandbox's fence where the kernel has none, up to JDK 23. It sees only what Java code does, so it lets tests start
 * no program and load no native library.
 */
@SuppressWarnings("removal")
final class Fence extends SecurityManager {
    private final Router router;
    private final List<Path> writable = new ArrayList<>();
    private final List<String> addresses = new ArrayList<>();
    private final Set<Integer> ownPorts = ConcurrentHashMap.newKeySet();
    private boolean isNetworkOpen;

    /** Each line of the policy is "write PATH", "connect HOST:PORT" or "open network". */
    private Fence(String policy, Router router) {
        this.router = router;
        for (String line : policy.split("\n")) {
            String[] words = line.split(" ", 2);
            switch (words[0]) {
                case "write" -> writable.add(Path.of(words[1]));
                case "connect" -> addresses.add(words[1]);
                default -> isNetworkOpen |= line.equals("open network");
            }
        }
    }

    static void install(String policy, Router router) {
        System.setSecurityManager(new Fence(policy, router));
    }

    @Override
    public void checkPermission(Permission permission, Object context) {
        checkPermission(permission);
    }

    @Override
    public void checkPermission(Permission permission) {
        String name = permission.getName();
        if (permission instanceof FilePermission && permission.getActions().matches(".*(write|delete).*")) {
            checkWrite(name);
        } else if (permission instanceof LinkPermission && name.equals("hard")
                || permission instanceof NetPermission && name.equals("accessUnixDomainSocket") && !mayUseAnySocket()
                || permission instanceof RuntimePermission && name.equals("setSecurityManager")) {
            deny("unknown", name);
        }
    }

    @Override
    public void checkRead(String file) {
        // Reading is allowed, and needs no permission object.
    }

    @Override
    public void checkWrite(String file) {
        checkChange(file, true);
    }

    @Override
    public void checkDelete(String file) {
        checkChange(file, false);
    }

    @Override
    public void checkExec(String program) {
        deny("unknown", program);
    }

    @Override
    public void checkLink(String library) {
        Path jdk = Path.of(System.getProperty("java.home"));
        boolean isOfJdk = new File(library).isAbsolute()
                ? Path.of(library).startsWith(jdk)
                : Stream.of("lib", "bin").anyMatch(it -> Files.exists(jdk.resolve(it).resolve(System.mapLibraryName(library))));
        if (!isOfJdk) {
            deny("unknown", library);
        }
    }

    @Override
    public void checkListen(int port) {
        ownPorts.add(port);
    }

    @Override
    public void checkConnect(String host, int port, Object context) {
        checkConnect(host, port);
    }

    /** A negative port stands for the look-up of a name. */
    @Override
    public void checkConnect(String host, int port) {
        if (port < 0 || mayUseAnySocket() || isLoopback(host) && (port == router.proxyPort() || ownPorts.contains(port))) {
            return;
        }
        List<String> callers = Stream.of(getClassContext()).filter(it -> it != Fence.class).map(Class::getName).toList();
        // These ask about the server and then call the proxy. A socket that they do open is checked again.
        boolean usesProxy = callers.get(0).startsWith("sun.net.www.");
        boolean isRouted = callers.get(0).equals("java.net.Socket")
                && callers.stream().noneMatch(caller -> caller.startsWith("sun.net.www."))
                && router.goesToProxy(host, port);
        if (!usesProxy && !isRouted && addresses.stream().noneMatch(address -> names(address, host, port))) {
            deny("connect", (host.contains(":") ? "[" + host + "]" : host) + ":" + port);
        }
    }

    /** On Windows, a selector wakes itself through a socket. */
    private boolean mayUseAnySocket() {
        return isNetworkOpen || Stream.of(getClassContext()).anyMatch(it -> it.getName().startsWith("sun.nio.ch.PipeImpl"));
    }

    private void checkChange(String file, boolean followsLink) {
        Path path = Path.of(file).toAbsolutePath();
        boolean isWhole = followsLink || path.getParent() == null || path.endsWith("..");
        Path real = isWhole ? behindLinks(path) : behindLinks(path.getParent()).resolve(path.getFileName());
        if (writable.stream().noneMatch(real::startsWith) && !List.of("/dev/null", "NUL").contains(file) && !isOnlyAsking()) {
            deny("write", real.toString());
        }
    }

    /** The JDK checks the right to write when it is merely asked whether a file could be written. */
    private static boolean isOnlyAsking() {
        Set<String> questions = Set.of("java.nio.file.Files.isWritable", "java.io.File.canWrite");
        return StackWalker.getInstance()
                .walk(frames -> frames.anyMatch(it -> questions.contains(it.getClassName() + "." + it.getMethodName())));
    }

    /** The path need not exist yet. */
    private static Path behindLinks(Path path) {
        try {
            return path.toRealPath();
        } catch (IOException absent) {
            return path.getParent() == null ? path : behindLinks(path.getParent()).resolve(path.getFileName()).normalize();
        }
    }

    private static boolean names(String address, String host, int port) {
        if (!address.endsWith(":" + port)) {
            return false;
        }
        String allowed = address.substring(0, address.lastIndexOf(':'));
        return isLoopback(allowed) && isLoopback(host) || lookUp(allowed).stream().anyMatch(lookUp(host)::contains);
    }

    private static boolean isLoopback(String host) {
        return lookUp(host).stream().anyMatch(InetAddress::isLoopbackAddress);
    }

    private static List<InetAddress> lookUp(String host) {
        try {
            return List.of(InetAddress.getAllByName(host));
        } catch (UnknownHostException unknown) {
            return List.of();
        }
    }

    private static void deny(String kind, String subject) {
        Reporter.DENIALS.add(List.of(kind, subject));
        throw new SecurityException("Antigen's sandbox has denied " + subject);
    }
}
