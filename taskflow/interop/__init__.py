"""Working with Celery, RabbitMQ and Flower. All but `extra` and `settings` import Celery."""
