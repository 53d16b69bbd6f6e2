package APF::Response;

# The answer to a request in flight. APF::Message has header() and body().

use v5.36;

use parent 'APF::Message';

# 0 if the connection or the stream ended without an answer.
sub status ($self) {
    return ($self->wait_for_head->{start} // '0') =~ /(\d{3})/ ? $1 : 0;
}

# Whether "100 Continue" has come so far.
sub was_continued ($self) {
    return !!$self->{continued};
}

sub client ($self) {
    return $self->{client};
}

# Leaves: closes an HTTP/1.1 connection, or resets an HTTP/2 stream.
sub abort ($self) {
    return $self->{client}->abort($self);
}

sub body_length ($self) {
    return 0 if $self->{method} eq 'HEAD' || $self->status =~ /204|304/;
    return scalar $self->header('Content-Length');
}

1;
