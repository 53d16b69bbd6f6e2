package APF::Client;

# An HTTP/1.1 connection. APF::Wire has put(), stall() and half_close().

use v5.36;

use parent 'APF::Wire';

use APF::Response;

# Sends the target as written, and returns an APF::Response at once. Options:
# method, host, headers, body, and keep_alive. To send a body in pieces, give
# its length in headers and put() them.
sub request ($self, $target, %options) {
    my $body     = $options{body};
    my $response = APF::Response->new(
        name   => "the response to $target",
        method => $options{method} // (defined $body ? 'POST' : 'GET'),
        client => $self,
    );

    my @fields = (
        Host => $options{host} // 'localhost',
        APF::Message::field_list($options{headers}),
        defined $body             ? ('Content-Length' => length $body) : (),
        $options{keep_alive} // 1 ? () : (Connection => 'close'),
    );

    my $start = "$response->{method} $target HTTP/1.1";

    push $self->{responses}->@*, $response;
    $self->put(APF::Message::format_head($start, @fields) . ($body // q{}));
    $self->on_input if $self->is_closed;

    return $response;
}

sub abort ($self, $response) {
    return $self->hang_up;
}

sub on_input ($self) {
    while (my $response = $self->{responses}[0]) {
        $response->parse($self);
        last if !$response->is_over;
        shift $self->{responses}->@*;
    }

    return;
}

1;
