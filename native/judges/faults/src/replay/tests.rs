use super::*;
use crate::traffic::OperationName;

fn request(line: &str) -> Request {
    let mut words = line.splitn(3, ' ').map(str::to_owned);
    let (method, path) = (words.next().unwrap(), words.next().unwrap());
    let operation = OperationName { path: path.clone(), method, is_in_spec: false };
    Request { operation, path, body: words.next().unwrap_or_default().into(), ..Request::default() }
}

fn replay_of(exchanges: &[(&str, &str)]) -> Replay {
    let mut recording = Recording::default();
    recording.start(Default::default());
    for (line, body) in exchanges {
        recording.add(request(line), Reply { body: body.to_string().into(), ..Reply::default() }, false, Vec::new());
    }
    let expected_exchanges = (0..exchanges.len()).map(|exchange| ExpectedExchange::new(&recording, exchange)).collect();
    Replay::new(Arc::new(recording), expected_exchanges, false, true)
}

fn ask(replay: &mut Replay, line: &str, reading: Option<&str>) -> String {
    let readings = reading.map(|reading| vec![reading.to_owned()]);
    match replay.answer(&request(line), readings.as_deref()) {
        Answer::Recorded { reply, has_new_variation, skips_write, .. } => {
            let marks = [if has_new_variation { " novel" } else { "" }, if skips_write { " skips" } else { "" }];
            format!("{}{}", String::from_utf8_lossy(&reply.body), marks.concat())
        }
        other => format!("{other:?}"),
    }
}

const NULL: Option<&str> = Some("null");

#[test]
fn a_first_control_takes_another_tests_reply_to_the_same_path_before_its_own_to_another() {
    let mut replay = replay_of(&[("GET /after", "own"), ("GET /first", "borrowed")]);
    replay.expected_exchanges.truncate(1);
    replay.may_borrow = true;
    assert_eq!(["GET /first", "GET /after"].map(|line| ask(&mut replay, line, None)), ["borrowed", "own"]);
}

#[test]
fn the_same_read_gets_the_reply_of_its_turn_and_may_be_polled() {
    let mut replay = replay_of(&[("GET /a/1", "before"), ("PUT /a/1", "put"), ("GET /a/1", "after")]);
    let replies = ["GET /a/1", "GET /a/1", "PUT /a/1", "GET /a/1", "GET /a/1", "PUT /a/1"];
    let replies = replies.map(|line| ask(&mut replay, line, None));
    assert_eq!(replies, ["before", "before", "put", "after", "after", "Unrecorded"]);
}

#[test]
fn after_a_fault_only_what_the_control_made_afresh_may_differ() {
    let recorded = [(r#"POST /a {"name":"n-11111111","owner":7}"#, "n-11111111")];
    let mut control = replay_of(&recorded);
    assert_eq!(ask(&mut control, r#"POST /a {"owner":7,"name":"n-22222222"}"#, None), "n-22222222 novel");

    let (recording, script) = (control.recording.clone(), control.into_script());
    let after_fault = |line| ask(&mut Replay::new(recording.clone(), script.clone(), false, true), line, NULL);
    assert_eq!(after_fault(r#"POST /a {"name":"n-33333333","owner":7}"#), "n-33333333");
    assert_eq!(after_fault(r#"POST /a {"name":"n-33333333","owner":null}"#), "Unrecorded");
    assert_eq!(after_fault(r#"POST /a {"name":null,"owner":7}"#), "Unrecorded");
}

#[test]
fn a_faulted_value_in_the_path_is_not_found_and_any_other_is_unrecorded() {
    let mut replay = replay_of(&[("GET /users/7", "user")]);
    assert_eq!(ask(&mut replay, "GET /users/null", NULL), "NotFound");
    assert_eq!(ask(&mut replay, "GET /users/8", NULL), "Unrecorded");
    assert_eq!(ask(&mut replay, "GET /orders/null", NULL), "Unrecorded");
    assert_eq!(ask(&mut replay, "GET /users/invalid", Some("invalid")), "NotFound");
}

#[test]
fn a_reply_that_followed_a_skipped_write_is_marked() {
    let mut replay = replay_of(&[("DELETE /a/1", ""), ("GET /a/1", "gone")]);
    assert_eq!(ask(&mut replay, "GET /a/1", NULL), "gone skips");
}

#[test]
fn a_first_control_borrows_the_set_up_that_another_test_did() {
    let whole = replay_of(&[("POST /other/thing", "thing"), ("POST /login", "token"), ("GET /me", "me")]);
    let mut replay = Replay::new(whole.recording.clone(), vec![whole.expected_exchanges[2].clone()], true, true);
    assert_eq!(["POST /login", "GET /me"].map(|line| ask(&mut replay, line, None)), ["token", "me"]);
    assert_eq!(replay.into_script().iter().map(|expected| expected.exchange).collect::<Vec<_>>(), [1, 2]);
}

#[test]
fn the_fresh_values_of_a_multipart_body_are_carried_into_its_reply() {
    let upload = |boundary: &str, title: &str, file: &str, tag: &str| {
        let part = |head: &str, text: &str| {
            format!("--{boundary}\r\nContent-Disposition: form-data; {head}\r\n\r\n{text}\r\n")
        };
        let parts = [
            part(r#"name="title""#, title),
            part(&format!(r#"name="file"; filename="{file}""#), "Some\r\ncontent"),
            part(r#"name="meta""#, &format!(r#"{{"tag":"{tag}"}}"#)),
        ];
        let mut upload = request(&format!("POST /a {}--{boundary}--\r\n", parts.concat()));
        upload.headers.insert("content-type", format!("multipart/form-data; boundary={boundary}").parse().unwrap());
        upload
    };
    let (mut recording, reply) = (Recording::default(), r#"["title1111","a1111111.txt","tag1111"]"#);
    recording.start(Default::default());
    let recorded = upload("one", "title1111", "a1111111.txt", "tag1111");
    recording.add(recorded, Reply { body: reply.into(), ..Reply::default() }, false, Vec::new());
    let expected = vec![ExpectedExchange::new(&recording, 0)];
    let mut control = Replay::new(Arc::new(recording), expected, false, true);

    let answer = control.answer(&upload("x-y_z", "title2222", "b2222222.txt", "tag2222"), None);

    let Answer::Recorded { reply, .. } = answer else { panic!("{answer:?}") };
    assert_eq!(reply.body, r#"["title2222","b2222222.txt","tag2222"]"#);
}
