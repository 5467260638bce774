package com.example.shop.users;

import com.example.shop.store.Table;
import com.example.shop.web.ApiException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** The users and their passwords. An email address belongs to one user, whatever its case. */
public final class Accounts {
    private record Login(String userId, PasswordHash password) {}

    private final Table<User> users = new Table<>("User");
    private final Map<String, Login> loginsByEmail = new ConcurrentHashMap<>();
    private volatile String staffId;

    /** The shop's one member of staff. No one can sign up as such. */
    public void addStaff(String email, String password) {
        staffId = signUp(new SignUp(email, password, "Staff", new Address("Dam 1", "Amsterdam", "NL"))).id();
    }

    boolean isStaff(User user) {
        return user.id().equals(staffId);
    }

    synchronized User signUp(SignUp form) {
        if (loginsByEmail.containsKey(keyOf(form.email()))) {
            throw ApiException.conflict("This email address is already registered");
        }
        Instant now = Instant.now().truncatedTo(ChronoUnit.SECONDS);
        User user = users.insert(id -> new User(id, form.email(), form.name(), form.address(), now));
        loginsByEmail.put(keyOf(user.email()), new Login(user.id(), new PasswordHash(form.password())));
        return user;
    }

    Optional<User> find(String id) {
        return users.find(id);
    }

    Optional<User> find(Credentials credentials) {
        return Optional.ofNullable(loginsByEmail.get(keyOf(credentials.email())))
                .filter(login -> login.password().matches(credentials.password()))
                .flatMap(login -> users.find(login.userId()));
    }

    List<User.Summary> directory() {
        return users.newestFirst().stream().map(User::summary).toList();
    }

    User get(User caller, String id) {
        User user = users.get(id);
        if (!user.id().equals(caller.id())) {
            throw ApiException.forbidden("This account belongs to someone else");
        }
        return user;
    }

    User update(User caller, String id, Profile profile) {
        return users.update(
                get(caller, id).id(),
                user -> new User(id, user.email(), profile.name(), profile.address(), user.createdAt()));
    }

    synchronized void delete(User caller, String id) {
        loginsByEmail.remove(keyOf(get(caller, id).email()));
        users.delete(id);
    }

    private static String keyOf(String email) {
        return email.toLowerCase(Locale.ROOT);
    }
}
