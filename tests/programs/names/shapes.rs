// Functions of each kind that Rust mangles in a way of its own.
trait Shape {
    fn area(&self) -> usize;
}

struct Square<T>(T);

impl Shape for Square<usize> {
    fn area(&self) -> usize {
        self.0 * self.0
    }
}

fn twice<T: Shape>(shape: &T) -> usize {
    2 * shape.area()
}

fn main() {
    std::process::exit(twice(&Square(std::env::args().count())) as i32);
}
