# Turns `vramtrace --help`, followed by each command's help, into a manual page.

function escaped(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    return "\\&" text
}

function end_example() {
    if (part == "example")
        print ".fi\n.RE"
    part = ""
}

function entry(term, meaning) {
    sub(/^ +/, "", term)
    sub(/^ +/, "", meaning)
    print ".TP\n\\fB" escaped(term) "\\fR\n" escaped(meaning)
}

NR == 1 {
    print ".TH VRAMTRACE 1 \"\" \"vramtrace " version "\" \"User Commands\""
    sub(/^vramtrace /, "")
    print ".SH NAME\nvramtrace \\- " $0
    next
}
/^Usage: / {
    end_example()
    print ".SH " ($3 == "COMMAND" ? "SYNOPSIS" : toupper($3))
    print "\\fB" escaped(substr($0, length("Usage: ") + 1)) "\\fR\n.PP"
    next
}
/^$/ { end_example(); next }
/^Options:$/ { part = "options"; next }
/^Example:$/ { print ".PP\nExample:\n.RS\n.nf"; part = "example"; next }
part == "example" { print escaped(substr($0, 3)); next }
part == "options" && match($0, /^  (-., )?--[a-z-]+( [^ a-z]+ )?/) {
    entry(substr($0, 1, RLENGTH), substr($0, RLENGTH + 1))
    next
}
/^  [a-z]/ { entry($1, substr($0, length($1) + 3)); next }
{ print escaped($0) }
END { end_example() }
