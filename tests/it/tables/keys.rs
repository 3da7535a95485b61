//! The rules for keys.

use super::{SUM, notes, prints, refuses};

#[test]
fn keys_are_text_and_never_missing() {
    prints("k,v\n007,1\n7,2\nNA,3\n,4\n", SUM, "k,v_sum\n,4\n007,1\n7,2\nNA,3");
    prints("a,b\nx,yz\nxy,z\nx,yz\n", "-g a,b", "a,b,count\nx,yz,2\nxy,z,1");
}

#[test]
fn blanks_and_composition_are_joined_with_a_note() {
    let content = "k,v\n e\u{301},1\né\t,2\no\u{308} ,4\n";
    notes(content, SUM, "k,v_sum\no\u{308},4\né,3", "joined 1 key");
    prints(content, &format!("{SUM} --exact-keys"), "k,v_sum\n e\u{301},1\no\u{308} ,4\né\t,2");
    prints("a,b\nx , y\nx,y\n", "-g a,b", "a,b,count\nx,y,2");
    prints("a ;1.0\na;3.0\n", "", "{a=1.0/2.0/3.0}");
}

#[test]
fn all_keys_of_a_file_have_one_encoding() {
    let content = b"k,v\n\xe9\x80,1\n\xc3\xa9\xe2\x82\xac,2\n";
    refuses(content, SUM, 1, &["in.txt:3: not windows-1252", "--encoding"]);
    refuses(content, &format!("{SUM} --encoding utf-8"), 1, &[r"\xe9\x80", "--encoding"]);
    // The first key's UTF-8 is the second key's bytes.
    prints(
        b"k,v\n\xe9,1\n\xc3\xa9,2\n",
        &format!("{SUM} --encoding latin-1"),
        "k,v_sum\nÃ©,2\né,1",
    );
    prints(b"\xe3\xee\xe4\n\xe4\xe0\n", "-g год --encoding cp1251", "год,count\nда,1");
}

#[test]
fn case_is_kept_apart_unless_asked() {
    let content = "k,v\nparis,1\nParis,2\nPARIS ,4\nÉ,8\ne\u{301},16\n";
    let apart = "k,v_sum\nPARIS,4\nParis,2\ne\u{301},16\nparis,1\nÉ,8";
    notes(content, SUM, apart, "--ignore-case");
    prints(content, &format!("{SUM} --ignore-case"), "k,v_sum\nPARIS,7\nÉ,24");
}
