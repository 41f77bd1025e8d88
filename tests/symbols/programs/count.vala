int total;

void add_up () {
    total += Random.int_range (0, 10);
}

void main () {
    add_up ();
}
