package com.example.shop.store;

import com.example.shop.web.ApiException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** A thread-safe table of immutable rows. Asking for a row that is not there ends in a 404. */
public final class Table<T> {
    private final String noun;
    private final Map<String, T> rows = new LinkedHashMap<>();

    public Table(String noun) {
        this.noun = noun;
    }

    public synchronized T insert(Function<String, T> rowWithId) {
        String id = UUID.randomUUID().toString();
        T row = rowWithId.apply(id);
        rows.put(id, row);
        return row;
    }

    public synchronized Optional<T> find(String id) {
        return Optional.ofNullable(rows.get(id));
    }

    public T get(String id) {
        return find(id).orElseThrow(() -> ApiException.notFound(noun));
    }

    /** Replaces a row in one step. When {@code change} throws, the row stays as it was. */
    public synchronized T update(String id, UnaryOperator<T> change) {
        T row = change.apply(get(id));
        rows.put(id, row);
        return row;
    }

    public synchronized void delete(String id) {
        rows.remove(id);
    }

    public synchronized List<T> newestFirst() {
        List<T> all = new ArrayList<>(rows.values());
        Collections.reverse(all);
        return all;
    }
}
